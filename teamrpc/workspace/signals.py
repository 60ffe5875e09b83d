"""Which signals stop a command that runs for long."""

import signal


def stopping() -> list[signal.Signals]:
    """A hang-up is one, unless the command was started to ignore it, as by `nohup`."""
    heeds_hang_up = signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if heeds_hang_up else [])]
