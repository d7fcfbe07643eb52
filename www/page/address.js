// The address bar, and where the site is.

/** Scripts are served from `assets/HASH/`. */
export function siteAddress() {
  return new URL("../../", import.meta.url).href;
}

export function currentFragment() {
  return location.hash.slice(1);
}

/**
 * Adds to the history, so that the Back button leads to the link that was left.
 * @param {string} fragment
 */
export function showFragment(fragment) {
  const address = Object.assign(new URL(location.href), { hash: fragment });
  if (address.hash !== location.hash) history.pushState(null, "", address);
}

export function isReload() {
  const [visit] = performance.getEntriesByType("navigation");
  return /** @type {PerformanceNavigationTiming | undefined} */ (visit)?.type === "reload";
}
