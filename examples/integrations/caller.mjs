// Calls cordon from Node: `run` for a short command, `follow` for a long one, and a `Session` for
// work that builds on itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

// cordon prints a result even when it fails, so its exit status is not needed.
export async function cordon([subcommand, ...args], stdin = '') {
  const child = spawn('cordon', [...subcommand.split(' '), '--json', ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.stdin.on('error', () => {}); // After a usage error, cordon exits without reading.
  child.stdin.end(stdin);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return JSON.parse(output);
}

// Runs the command with no more than `declaration` asks for.
export function run(command, declaration) {
  return cordon(['run', '--declare', '-', '--', ...command], JSON.stringify(declaration));
}

// Starts a job and yields a result with its new output every second, until it ends.
export async function* follow(command, declaration) {
  const options = ['--wait', '0', '--declare', '-'];
  let result = await cordon(['start', ...options, '--', ...command], JSON.stringify(declaration));
  yield result;
  while (result.status === 'running') {
    result = await cordon(['watch', '--wait', '1', result.job]);
    yield result;
  }
}

// One sandbox state. With staged writes, the user's files change only at `commit`.
export class Session {
  static async open(name, options = []) {
    const opened = await cordon(['session open', ...options, '--', name]);
    if (opened.status !== 'open') throw new Error(opened.error);
    return new Session(name);
  }

  constructor(name) {
    this.name = name;
  }

  call(subcommand, args = [], stdin = '') {
    return cordon([subcommand, `--session=${this.name}`, ...args], stdin);
  }

  // Options such as `--timeout=60` or `--no-net` narrow the session's grant.
  run(command, options = []) {
    return this.call('run', [...options, '--', ...command]);
  }

  // Starts a job, such as a server. Pass its `job` to `watch` and `kill`.
  start(command, options = []) {
    return this.call('start', ['--wait=0', ...options, '--', ...command]);
  }

  watch(job, seconds = 30) {
    return cordon(['watch', `--wait=${seconds}`, job]);
  }

  kill(job) {
    return cordon(['kill', job]);
  }

  list(path = '.') {
    return this.call('fs list', ['--', path]);
  }

  // If `truncated` is true, go on with an offset past the line `last`.
  read(path, offset = 1) {
    return this.call('fs read', [`--offset=${offset}`, '--', path]);
  }

  grep(pattern, path = '.') {
    return this.call('fs grep', ['--', pattern, path]);
  }

  write(path, contents) {
    return this.call('fs write', ['--', path], contents);
  }

  edit(path, before, after) {
    return this.call('fs edit', [`--old=${before}`, `--new=${after}`, '--', path]);
  }

  delete(path) {
    return this.call('fs delete', ['--', path]);
  }

  diff(...paths) {
    return this.call('diff', ['--', ...paths]);
  }

  // Check `status`: a conflict, or a job that still runs, leaves everything staged.
  commit(...paths) {
    return this.call('commit', ['--', ...paths]);
  }

  discard() {
    return this.call('discard');
  }

  // Ends its processes. What is staged can still be committed.
  close() {
    return cordon(['session close', '--', this.name]);
  }
}

// Lists ./data, then runs the arguments as a job that may write ./out.
async function main(command) {
  const listing = await run(['ls', 'data'], { fs_read: ['./data'] });
  process.stdout.write(listing.stdout ?? '');
  let result;
  for await (result of follow(command, { fs_read: ['./data'], fs_write: ['./out'] })) {
    process.stdout.write(result.output ?? '');
  }
  console.log(`${result.status} ${result.exit_code}`);
  process.exitCode = result.exit_code;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  await main(process.argv.slice(2));
}
