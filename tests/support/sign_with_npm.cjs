// Reads cases as JSON on stdin, and prints what the npm libraries derive and sign for each.
const bitcoinMessage = require("bitcoinjs-message");
const stacks = require("@stacks/transactions");
const { hashMessage } = require("@stacks/encryption");
const { generateWallet, getRootNode } = require("@stacks/wallet-sdk");

async function answer({ phrase, network, message, contract, payee, amount, nonce }) {
  const wallet = await generateWallet({ secretKey: phrase, password: "unused" });
  const privateKey = wallet.accounts[0].stxPrivateKey;
  const sender = stacks.getAddressFromPrivateKey(privateKey, network);
  const path = `m/84'/${network === "mainnet" ? 0 : 1}'/0'/0/0`;
  const bitcoinKey = Buffer.from(getRootNode(wallet).derive(path).privateKey);
  const signed = (compressed, options) => bitcoinMessage.sign(message, bitcoinKey, compressed, options);
  const [contractAddress, contractName] = contract.split(".");
  const { Cl, Pc } = stacks;
  const transfer = await stacks.makeContractCall({
    contractAddress,
    contractName,
    functionName: "transfer",
    functionArgs: [Cl.uint(amount), Cl.principal(sender), Cl.principal(payee), Cl.none()],
    postConditions: [Pc.principal(sender).willSendEq(amount).ft(contract, "sbtc-token")],
    postConditionMode: "deny",
    senderKey: privateKey,
    sponsored: true,
    fee: 0,
    nonce,
    network,
  });
  const messageHash = Buffer.from(hashMessage(message)).toString("hex");
  return {
    sender,
    bitcoin: signed(true, { segwitType: "p2wpkh" }).toString("hex"),
    nested: signed(true, { segwitType: "p2sh(p2wpkh)" }).toString("base64"),
    legacy: signed(true).toString("base64"),
    stacks: stacks.signMessageHashRsv({ messageHash, privateKey }),
    transfer: transfer.serialize(),
  };
}

const cases = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
Promise.all(cases.map(answer)).then((answers) => console.log(JSON.stringify(answers)));
