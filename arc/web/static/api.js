// Talking to the server. The link's token moves into this origin's storage and out of the address bar.

const given = new URLSearchParams(location.search).get("token")?.trim();
if (given) {
  localStorage.setItem("arc-token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}
const headers = { Authorization: `Bearer ${localStorage.getItem("arc-token")}` };

async function request(path, options = {}) {
  const response = await fetch(`/api/${path}`, { headers, ...options }).catch(() => {
    throw Object.assign(new Error("The dashboard's server does not answer."), { unreachable: true });
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Error("Open the link that `arc dashboard status` prints.");
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered ${response.status}.`);
}

export async function get(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return (await request(`${path}?${search}`)).json();
}

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { ...headers, "Content-Type": "application/json" } };
  return (await request(path, { ...options, body: JSON.stringify(body) })).json();
}

/** Call `onEvent(name)` for each server-sent event, until the stream ends. EventSource can't send a token. */
export async function listen(signal, onEvent) {
  const reader = (await request("events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("event: ")) onEvent(line.slice(7));
  }
}
