// A build agent starts tasks with Node. This unpacks the adoagent binary for
// this machine and hands the task over to it. It must run on Node 16.
'use strict';

const { spawn, spawnSync } = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');
const zlib = require('zlib');

const WINDOWS = process.platform === 'win32';
const FOLDER_PREFIX = 'adoagent-bin-';
const DAY_MS = 24 * 60 * 60 * 1000;

// Writes to the descriptor: process.stdout would leave the pipe non-blocking for the binary.
function logIssue(type, message) {
  const text = message.replace(/%/g, '%AZP25').replace(/\r/g, '%0D').replace(/\n/g, '%0A');
  fs.writeSync(1, `##vso[task.logissue type=${type}]${text}\n`);
}

// An archive holds several systems' binaries end to end. Reading stops after the wanted one.
async function extract({ archive, offset, size }) {
  const decoder = zlib.createBrotliDecompress({
    chunkSize: 1 << 20,
    params: { [zlib.constants.BROTLI_DECODER_PARAM_LARGE_WINDOW]: 1 },
  });
  const source = fs.createReadStream(path.join(__dirname, archive), { highWaterMark: 1 << 18 });
  source.on('error', (error) => decoder.destroy(error));
  const binary = Buffer.alloc(size);
  let position = -offset;
  try {
    for await (const chunk of source.pipe(decoder)) {
      if (position + chunk.length > 0) chunk.copy(binary, Math.max(position, 0), Math.max(-position, 0));
      position += chunk.length;
      if (position >= size) return binary;
    }
    throw new Error('it ends early');
  } catch (error) {
    throw new Error(`Cannot unpack ${archive}: ${error.message}. `
      + `Delete ${__dirname} so that the agent downloads the task again.`);
  } finally {
    source.destroy();
  }
}

// Tidying never fails a task: a virus scanner or another user may hold the files.
function tidy(action) {
  try {
    action();
  } catch {}
}

function remove(folder) {
  tidy(() => fs.rmSync(folder, { recursive: true, force: true }));
}

// A shim that replaced itself cannot delete its binary, and the agent empties only its own temporary folder.
function removeLeftovers(parent) {
  for (const name of fs.readdirSync(parent).filter((entry) => entry.startsWith(FOLDER_PREFIX))) {
    const folder = path.join(parent, name);
    if (Date.now() - fs.lstatSync(folder).mtimeMs > DAY_MS) remove(folder);
  }
}

// Every run writes its own copy into a new private folder, so none meets another's
// half-written or altered file. The file is created executable, as chmod can be refused.
function install(binary) {
  const { AGENT_TEMPDIRECTORY, AGENT_WORKFOLDER } = process.env;
  const refusals = [];
  for (const parent of new Set([AGENT_TEMPDIRECTORY, os.tmpdir(), AGENT_WORKFOLDER, __dirname].filter(Boolean))) {
    let folder;
    try {
      tidy(() => removeLeftovers(parent));
      folder = fs.mkdtempSync(path.resolve(parent, FOLDER_PREFIX));
      const file = path.join(folder, WINDOWS ? 'adoagent.exe' : 'adoagent');
      fs.writeFileSync(file, binary, { flag: 'wx', mode: 0o700 });
      // Only a trial shows that programs may run here, and a failed execve would abort Node.
      const { error } = spawnSync(file, ['--version'], { stdio: 'ignore' });
      if (error) throw error;
      return file;
    } catch (error) {
      refusals.push(`${parent} (${error.code})`);
      if (folder) remove(folder);
    }
  }
  throw new Error(`Cannot write and start adoagent in ${refusals.join(', ')}. `
    + 'Make one of these folders writable, and let programs run from it.');
}

// /proc/PID/environ shows the job token to the same user's processes, whatever
// is deleted from process.env, until the block itself is overwritten.
function blankEnvironment() {
  const stat = fs.readFileSync('/proc/self/stat', 'latin1');
  // Fields 50 and 51 bound the block. Field 3 follows the name, which may hold spaces.
  const [start, end] = stat.slice(stat.lastIndexOf(')') + 2).split(' ').slice(50 - 3, 52 - 3).map(Number);
  if (!(start > 0 && end >= start)) throw new Error('the kernel does not give its address');
  const memory = fs.openSync('/proc/self/mem', 'r+');
  try {
    fs.writeSync(memory, Buffer.alloc(end - start), 0, end - start, start);
  } finally {
    fs.closeSync(memory);
  }
}

function supervise(file, args) {
  return new Promise((resolve, reject) => {
    // On Windows the console tells the child itself, and kill() would end it outright.
    for (const signal of WINDOWS ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) {
      process.on(signal, () => WINDOWS || child.kill(signal));
    }
    // Unhandled, this signal opens Node's debugger, and so this process's memory.
    if (!WINDOWS) process.on('SIGUSR1', () => {});

    const child = spawn(file, args, { stdio: 'inherit' });
    child.on('error', reject);
    child.on('exit', (code, signal) => {
      if (signal) logIssue('error', `adoagent was ended by ${signal}.`);
      resolve(signal ? 128 + os.constants.signals[signal] : code);
    });
    if (process.platform !== 'linux') return;
    try {
      blankEnvironment();
    } catch (error) {
      logIssue('warning', `Cannot hide the task's environment from other processes: ${error.message}. `
        + 'Use an agent that runs tasks on Node 24.');
    }
  });
}

async function main() {
  const { task, binaries } = JSON.parse(fs.readFileSync(path.join(__dirname, 'payload.json'), 'utf8'));
  const platform = `${process.platform}-${process.arch}`;
  if (!binaries[platform]) {
    const supported = Object.keys(binaries).join(', ');
    throw new Error(`adoagent does not run on ${platform}. Use an agent on one of: ${supported}.`);
  }
  const file = install(await extract(binaries[platform]));
  const args = ['task', task];
  try {
    if (process.execve && !WINDOWS) process.execve(file, [file, ...args], process.env);
    return await supervise(file, args);
  } finally {
    remove(path.dirname(file));
  }
}

main().then(
  (code) => process.exit(code),
  (error) => {
    logIssue('error', error.message);
    process.exit(1);
  },
);
