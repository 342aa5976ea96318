// Which PCs have accepted this device. A PC of an older version does not say, so "not accepted" is not always known.

import { Resource } from "../resource.js";

const acceptance = new Resource(1000);

/** `{id, accepted}` for each machine that has said. */
export const acceptances = () => acceptance.read("acceptance").data?.machines ?? [];
