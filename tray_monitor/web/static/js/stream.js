// Reads the app's server-sent events, and reconnects. EventSource cannot send a token, so this uses fetch.

import { send } from "./api.js";
import { SERVED_BY_PC } from "./host.js";
import { serverNowMs, state } from "./state.js";

const SILENCE_MS = 35_000; // The app sends something every 15 s.
const OVERDUE_MS = 20_000;
const RETRY_MS = [250, 500, 1000, 2000, 4000];

/** Gives `report` changes for the shared state until `signal` aborts. */
export async function followStream(signal, report) {
  let failures = 0;
  let heardAtMs = null;
  while (!signal.aborted) {
    const silence = new AbortController();
    let watchdog;
    let expectingSinceMs;
    // Timers stand still while a phone or a laptop sleeps, and it wakes with a connection that only seems open.
    const giveUpIfOverdue = () => Date.now() - expectingSinceMs > OVERDUE_MS && silence.abort();
    document.addEventListener("visibilitychange", giveUpIfOverdue);
    const expectMore = () => {
      expectingSinceMs = Date.now();
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silence.abort(), SILENCE_MS);
    };
    try {
      expectMore();
      const response = await send("GET", "events", { signal: AbortSignal.any([signal, silence.signal]) });
      const streamId = response.headers.get("Stream-Id");
      // The app never comes back to a port that it has left, so another id is another program's.
      if (SERVED_BY_PC && state.streamId && streamId !== state.streamId) {
        response.body.cancel();
        return report({ staleSinceMs: serverNowMs() });
      }
      for await (const events of batches(response.body)) {
        expectMore();
        const latest = events.findLast((event) => event.name === "now");
        if (latest) {
          const snapshot = JSON.parse(latest.data);
          report({ snapshot, streamId, clockOffsetMs: Date.parse(snapshot.now) - Date.now(), staleSinceMs: null });
          failures = 0;
        }
        heardAtMs = serverNowMs();
      }
    } catch {
      // However the stream ended, the answer is to say so and try again.
    }
    clearTimeout(watchdog);
    document.removeEventListener("visibilitychange", giveUpIfOverdue);
    if (signal.aborted) return;
    // A stream that closed was good until then. One that fell silent was good until it last spoke.
    if (failures === 0) report({ staleSinceMs: (silence.signal.aborted && heardAtMs) || serverNowMs() });
    const delayMs = RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)];
    await new Promise((resolve) => setTimeout(resolve, delayMs));
  }
}

/** The complete events of each chunk that arrives. */
async function* batches(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (unfinished + chunk.value).split(/\r?\n\r?\n/);
    unfinished = blocks.pop();
    yield blocks.map(parseEvent);
  }
}

function parseEvent(block) {
  const lines = block.split(/\r?\n/);
  const values = (field) =>
    lines.filter((line) => line.startsWith(field)).map((line) => line.slice(field.length).trim());
  return { name: values("event:")[0], data: values("data:").join("\n") };
}
