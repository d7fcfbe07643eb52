// Has `www/service-worker` keep the site for use offline.

import { siteAddress } from "./address.js";

/** It loads the rest of the site, which is not to hold up the first answer or the editor. */
const DELAY_MS = 1000;

export function keepOffline() {
  const register = async () => {
    try {
      await navigator.serviceWorker.register(`${siteAddress()}service-worker.js`);
    } catch {
      // Plain HTTP and private windows have no service workers. The site works online as ever.
    }
  };
  setTimeout(register, DELAY_MS);
}
