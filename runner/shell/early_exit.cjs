// Loaded into node:test's processes. A test that calls process.exit(0) takes the rest of its file with it, and the
// report still says that all passed. So the call is recorded.
const exit = process.exit;
const record = process.env.EARLY_EXIT_RECORD;

process.exit = function (code) {
  const runsTests = process.moduleLoadList.includes("NativeModule internal/test_runner/harness");
  const caller = new Error().stack.split("\n")[2] ?? "";
  if (record && runsTests && !caller.includes("node:internal")) {
    require("node:fs").appendFileSync(record, `${process.argv[1]}\n`);
  }
  return exit.apply(process, arguments);
};
