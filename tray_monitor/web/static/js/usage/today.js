// Today's usage. Its document also says which day it is on the PC, and when usage began.

import { Resource } from "../resource.js";

const today = new Resource(5000);

export const readToday = () => today.read("usage?by=agent&days=1");
