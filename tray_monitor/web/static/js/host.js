// Who served this page, which matters before any sign-in. The PC serves host.desktop.js under this name.

export const SERVED_BY_PC = false;
