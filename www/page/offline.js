// Registers `www/service-worker`, which caches the site for offline use.

import { siteAddress } from "./address.js";

/**
 * The service worker downloads the whole site, which must not delay the first result or the editor.
 */
const DELAY_MS = 1000;

export function keepOffline() {
  const register = async () => {
    try {
      await navigator.serviceWorker.register(`${siteAddress()}service-worker.js`);
    } catch {
      // Plain HTTP and private windows have no service workers. The site still works online.
    }
  };
  setTimeout(register, DELAY_MS);
}
