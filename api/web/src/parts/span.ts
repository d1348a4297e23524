// How far back from the time in view a chart or a query looks.
import { choice } from "../route";

const SECONDS = { "15m": 900, "1h": 3600, "6h": 21600, "24h": 86400, "7d": 604800, "30d": 2592000 };

export const SPANS = {
  "15m": "15 min",
  "1h": "1 h",
  "6h": "6 h",
  "24h": "24 h",
  "7d": "7 days",
  "30d": "30 days",
};

export const spanSeconds = (usual: keyof typeof SPANS) => SECONDS[choice("span", SPANS, usual)];
