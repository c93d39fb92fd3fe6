// Lets a probe import the project's source as its bundler would: TypeScript, and paths without an extension.
// It uses only what the project has installed.
import { readFileSync } from "node:fs";
import module from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";

const require = module.createRequire(`${process.cwd()}/`);
const ENDINGS = [".ts", ".tsx", ".js", ".jsx", "/index.ts", "/index.js"];

function installed(name) {
  try {
    return require.resolve(name);
  } catch {
    return null;
  }
}

if (isMainThread) {
  // tsx knows the path aliases of tsconfig.json. The hooks below come before its own.
  const tsx = installed("tsx");
  if (tsx) await import(pathToFileURL(tsx));
  module.register?.(import.meta.url);
}

export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    const stem = specifier.replace(/\.jsx?$/, "");
    for (const ending of /^[./]/.test(specifier) ? ENDINGS : []) {
      try {
        return await next(stem + ending, context);
      } catch {
        continue;
      }
    }
    throw error;
  }
}

export async function load(url, context, next) {
  const compiler = /^file:.*\.(m?ts|[jt]sx)$/.test(url) && installed("typescript") && require("typescript");
  if (!compiler?.transpileModule) return next(url, context);
  const fileName = fileURLToPath(url);
  const compilerOptions = { module: "esnext", target: "es2022", jsx: "react-jsx" };
  const { outputText } = compiler.transpileModule(readFileSync(fileName, "utf8"), { fileName, compilerOptions });
  return { format: "module", source: outputText, shortCircuit: true };
}
