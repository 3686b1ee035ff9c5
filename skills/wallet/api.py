"""What other skills use, through `ctx.skill("wallet")`."""

from .aibtc import WHOLE_INBOX, Message, check_in, last_sent, unseen
from .options import open_account

__all__ = ["WHOLE_INBOX", "Message", "check_in", "last_sent", "open_account", "unseen"]
