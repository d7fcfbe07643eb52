// Runs on the pages about the rules.

import { keepOffline } from "../page/offline.js";

keepOffline();
