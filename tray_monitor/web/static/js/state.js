// What every page shares, and the way to ask for a new drawing.

export const state = {
  phase: "starting", // Or "signed-out", or "signed-in".
  signInProblem: null, // A catalogue key.
  signOutNote: null, // Why the page is signed out: a catalogue key, and what the message needs.
  me: null,
  snapshot: null, // The last `now` event.
  clockOffsetMs: 0, // The server's clock less the browser's.
  staleSinceMs: null, // By the server's clock. Null while the stream is up.
  streamId: null, // Tells the app that was first reached from whatever may answer at its address later.
};

let draw = () => {};
let drawingIsDue = false;
const forgetters = [];

export function drawWith(drawing) {
  draw = drawing;
}

// Not an animation frame: a hidden window gets none, and its title must still change.
export function redraw() {
  if (drawingIsDue) return;
  drawingIsDue = true;
  queueMicrotask(() => {
    drawingIsDue = false;
    draw();
  });
}

export function change(fields) {
  Object.assign(state, fields);
  redraw();
}

/** A module that keeps anything from the app gives a way to forget it. */
export function onSignOut(forget) {
  forgetters.push(forget);
}

export function forgetLoadedData() {
  change({ me: null, snapshot: null, clockOffsetMs: 0, staleSinceMs: null, streamId: null });
  forgetters.forEach((forget) => forget());
}

export const serverNowMs = () => Date.now() + state.clockOffsetMs;
export const isStale = () => state.staleSinceMs !== null;
/** Timers stop when the stream does, since nobody knows that the work goes on. */
export const knownUntilMs = () => state.staleSinceMs ?? serverNowMs();
export const isDesktop = () => state.me?.host === "desktop";
/** Only its own machine can show a conversation's window, or delete it. */
export const isOwn = (conversation) => conversation.machine_id === state.me?.machine_id;
/** A PC lists only the other machines. */
export const hasSeveralMachines = () => (state.snapshot?.machines.length ?? 0) > (isDesktop() ? 0 : 1);
export const hidesText = () => state.snapshot?.hide_text ?? false;
export const waitingCount = () =>
  state.snapshot?.conversations.filter((each) => each.state === "needs_you").length ?? 0;
