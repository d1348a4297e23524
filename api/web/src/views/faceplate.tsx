// A switch's ports as they sit on its front: in two rows, odd above even.
import type { Faults } from "../api/faults";
import type { FabricNode, Port } from "../api/types";
import { percent } from "../format";
import { groupBy, most } from "../lists";
import { cableHref, endText } from "../parts/links";
import { farEnd, portStatus, rateText, stateText } from "../parts/ports";
import { Mark } from "../parts/status";

const QUANTUM2 = { deviceId: 54002, ports: 64 };

/** As chassis_has_twin_cages() has it. A 65th port is inside the switch. */
const hasTwinCages = ({ device_id, port_count }: FabricNode) =>
  device_id === QUANTUM2.deviceId && [QUANTUM2.ports, QUANTUM2.ports + 1].includes(port_count);

function Socket({ port, faults }: { port: Port; faults: Faults }) {
  const status = portStatus(port, faults);
  const far = farEnd(port);
  const use = most([
    port.transmit?.utilization_percent ?? null,
    port.receive?.utilization_percent ?? null,
  ]);
  const label = [
    `Port ${port.port}`,
    stateText(port),
    far && `to ${endText(far)}`,
    port.peer && `${rateText(port)}, use ${percent(use)}`,
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <a
      class={`socket ${status ?? "empty"}`}
      href={cableHref(port)}
      title={label}
      aria-label={label}
    >
      {port.port}
      {status && status !== "ok" && status !== "info" && <Mark status={status} />}
      {port.peer && <i style={{ width: `${use ?? 0}%` }} />}
    </a>
  );
}

export function Faceplate({
  node,
  ports,
  faults,
}: {
  node: FabricNode;
  ports: Port[];
  faults: Faults;
}) {
  const inCage = hasTwinCages(node) ? 2 : 1;
  const cages = groupBy(ports, ({ port }) => Math.ceil(port / inCage));
  return (
    <>
      <div class="faceplate">
        {[...cages].map(([number, sockets]) => (
          <div class="cage">
            {inCage > 1 && (
              <small>{number * inCage > QUANTUM2.ports ? "inside" : `cage ${number}`}</small>
            )}
            {sockets.map((port) => (
              <Socket port={port} faults={faults} />
            ))}
          </div>
        ))}
      </div>
      <div class="legend">
        The bar under a number is that port’s use. A dashed port has no cable.
      </div>
    </>
  );
}
