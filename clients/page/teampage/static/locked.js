// A typed address or a bookmark lacks the base, so it came without the cookie.

import { addressUnderBase, underBase } from "./base.js";

if (!location.pathname.startsWith(underBase("/"))) location.replace(addressUnderBase());
