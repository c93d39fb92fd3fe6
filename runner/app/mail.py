"""An SMTP server on loopback that keeps what the app sends, and delivers nothing."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

_MOST_MESSAGES = 500
_LARGEST_MESSAGE = 10 * 1024 * 1024

# Frameworks and mail libraries agree on no names, so each usual spelling is set.
_HOSTS = ("SMTP_HOST", "SMTP_SERVER", "SMTP_ADDRESS", "MAIL_HOST", "MAIL_SERVER", "EMAIL_HOST", "EMAIL_SERVER_HOST")
_PORTS = ("SMTP_PORT", "MAIL_PORT", "EMAIL_PORT", "EMAIL_SERVER_PORT")
_URLS = ("SMTP_URL", "EMAIL_URL", "EMAIL_SERVER", "MAIL_URL", "MAILER_DSN")
ADDRESS_VARIABLES = (*_HOSTS, *_URLS)


@dataclass(frozen=True)
class Mail:
    sender: str
    to: tuple[str, ...]
    """Every recipient of the envelope, so blind copies too."""
    subject: str
    text: str
    html: str
    attachments: tuple[str, ...]
    """Their file names."""


class MailSink:
    def __init__(self) -> None:
        self.messages: list[Mail] = []
        self.port = 0
        self._server: asyncio.Server | None = None

    async def start(self, port: int = 0) -> None:
        """A restart takes the same port, which the app's variables hold."""
        if self._server:
            return
        self._server = await asyncio.get_running_loop().create_server(self._session, "127.0.0.1", self.port or port)
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    @property
    def variables(self) -> dict[str, str]:
        return {
            **dict.fromkeys(_HOSTS, "127.0.0.1"),
            **dict.fromkeys(_PORTS, str(self.port)),
            **dict.fromkeys(_URLS, f"smtp://127.0.0.1:{self.port}"),
        }

    def _session(self) -> asyncio.BaseProtocol:
        from aiosmtpd.smtp import SMTP, AuthResult

        logging.getLogger("mail.log").disabled = True  # aiosmtpd's own, which would print to stderr
        return SMTP(
            self,
            hostname="localhost",
            data_size_limit=_LARGEST_MESSAGE,
            enable_SMTPUTF8=True,
            auth_require_tls=False,
            authenticator=lambda *_: AuthResult(success=True),
        )

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        """Called by aiosmtpd, under this name, for each message."""
        import email
        import email.policy

        if len(self.messages) >= _MOST_MESSAGES:
            return f"452 pr-test-runner keeps at most {_MOST_MESSAGES} messages"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text, html = (message.get_body((kind,)) for kind in ("plain", "html"))
        self.messages.append(
            Mail(
                sender=str(message["from"] or envelope.mail_from),
                to=tuple(envelope.rcpt_tos),
                subject=str(message["subject"] or ""),
                text=text.get_content().replace("\r\n", "\n") if text else "",
                html=html.get_content().replace("\r\n", "\n") if html else "",
                attachments=tuple(part.get_filename("") for part in message.iter_attachments()),
            )
        )
        return "250 OK"
