"""A live sweep of a 2,024-node Omni-Path fabric, through libopamgt and the mock manager."""
import opa_mock_fe
import opa_tools
from certificates import write_certificate
from measure import Bench
from opa_mock_fe import MockFe
from places import BUILD
from suite_check import SHAPE


def run(bench: Bench) -> None:
    bench.heading("Omni-Path: 2,024 nodes from a mock manager on loopback, its own time included")
    if not opa_tools.can_read_live():
        print("  skipped: this build has no libopamgt")
        return
    folder = bench.scratch()
    certificate, key = write_certificate(folder, "127.0.0.1")
    (folder / "tls.conf").write_text(f'opa_ca_file = "{certificate}"\n')
    with MockFe(*SHAPE) as mock:
        def sweep(*arguments: object) -> float:
            return bench.seconds([BUILD / "fabwatch", "sweep", "--json", "--opa-fe", mock.address,
                                  *arguments])

        bench.figure("topology alone", sweep("--opa-no-tls", "--no-counters"))
        bench.figure("topology and the counters of 7,784 ports", sweep("--opa-no-tls"))
        mock.tls = opa_mock_fe.server_tls(certificate, key)
        bench.figure("the same over TLS", sweep("--config", folder / "tls.conf"))
