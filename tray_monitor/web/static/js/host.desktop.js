// What the PC serves as host.js.

export const SERVED_BY_PC = true;
