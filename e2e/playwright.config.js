import { defineConfig } from "@playwright/test";

const port = Number(process.env.PORT ?? 4817);
const site = `http://127.0.0.1:${port}/some/sub-path/`;

export default defineConfig({
  outputDir: "../test-results",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  fullyParallel: true,
  workers: "100%",
  // A test that passes only the second time is listed as flaky.
  retries: 1,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  webServer: { command: `node serve.js ${site}`, url: site },
  use: {
    baseURL: site,
    viewport: { width: 1440, height: 900 },
    // It would answer requests that tests mean to intercept.
    serviceWorkers: "block",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
});
