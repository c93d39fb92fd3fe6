import { existsSync } from "node:fs";
import { defineConfig } from "@playwright/test";

// Where the system has no Chromium, `npx playwright install chromium` provides one.
const executablePath = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium"].find(existsSync);

export default defineConfig({
  testDir: "tests/e2e",
  expect: { timeout: 1000 },
  use: { launchOptions: { executablePath } },
});
