"""Certificates for the tests' own TLS servers and clients."""
import subprocess
from pathlib import Path


def write_certificate(folder: Path, name: str) -> tuple[Path, Path]:
    """A self-signed one for that host name or address, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
         "-nodes", "-subj", f"/CN={name}", "-out", certificate, "-keyout", key,
         "-addext", f"subjectAltName={'IP' if name[0].isdigit() else 'DNS'}:{name}"],
        check=True, capture_output=True)
    return certificate, key
