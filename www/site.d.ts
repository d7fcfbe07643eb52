// What `tools/site/assemble.js` writes into the scripts at the site's root.

declare const SITE: {
  /** Changes with any file of the site. */
  version: string;
  /** The folder of this build's assets, ending in `/`. */
  assets: string;
  /** What is kept for use offline. */
  files: string[];
};
