"""Which authorities may vouch for the database's certificate."""

import os

# Debian, Red Hat, SUSE, and macOS or Alpine.
_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def system_roots(options: dict[str, str]) -> dict[str, str]:
    """The options that make `verify-full` trust the system's authorities, unless the user has named others.

    libpq has `sslrootcert=system` for this, but the OpenSSL in psycopg's wheel looks for them in a folder of its own.
    """
    mode = options.get("sslmode") or os.environ.get("PGSSLMODE")
    roots = options.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    has_service = "service" in options or "PGSERVICE" in os.environ
    has_own = roots or has_service or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))
    if (roots == "system" and mode in (None, "verify-full")) or (mode == "verify-full" and not has_own):
        bundle = next(filter(os.path.exists, (os.environ.get("SSL_CERT_FILE", ""), *_BUNDLES)), "system")
        return {"sslmode": "verify-full", "sslrootcert": bundle}
    return {}
