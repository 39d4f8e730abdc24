// The Vitest reporter of `flakewarden run`. A line that declares JOB is put ahead of it.
//
// A reporter on the command line replaces those of the project's settings, so this one starts them itself.
// It has Vitest's own JUnit reporter word the results, so that they are named and signed as in that report.
import { realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export default class {
  /** The files, in the order in which they were started. */
  order = [];

  async onInit(vitest) {
    this.vitest = vitest;
    this.builtIn = await builtInReporters(vitest);
    this.seeds = pinSeeds(vitest);
    this.shuffles = [vitest, ...vitest.projects].some(shuffles);
    if (JOB.rerun) vitest.config.outputFile = join(JOB.scratch, 'output');
    if (JOB.startReporters) await this.startProjectReporters();
    this.keepOrder();
  }

  async startProjectReporters() {
    const { vitest } = this;
    const own = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
    const defaults = process.env.GITHUB_ACTIONS === 'true' && this.builtIn['github-actions'] ? ['github-actions'] : [];
    const wanted = (own.length > 0 ? own : ['default', ...defaults])
      .map((entry) => (Array.isArray(entry) ? entry : [entry]))
      .filter(([name]) => !JOB.without.includes(name) && !JOB.without.some((type) => this.isOfType(name, type)));
    for (const [name, options] of wanted.length > 0 ? wanted : [['default']]) {
      const reporter = typeof name === 'string' ? new (await this.load(name))(options ?? {}) : name;
      await reporter.onInit?.(vitest);
      vitest.reporters.push(reporter);
    }
  }

  isOfType(reporter, type) {
    return type in this.builtIn && reporter instanceof this.builtIn[type];
  }

  async load(name) {
    if (name in this.builtIn) return this.builtIn[name];
    return (await importIn(this.vitest, name === 'html' ? '@vitest/ui/reporter' : name)).default;
  }

  /** Vitest would start a rerun with the files that failed. */
  keepOrder() {
    const { sequence } = this.vitest.config;
    const { order } = this;
    const places = new Map(JOB.first?.order?.map((name, place) => [name, place]));
    const placeOf = (spec) => places.get(nameOf(spec)) ?? places.size;
    sequence.sequencer = class extends sequence.sequencer {
      async sort(specs) {
        const sorted = [...(await super.sort(specs))].sort((a, b) => placeOf(a) - placeOf(b));
        sorted.forEach((spec) => order.push(nameOf(spec)));
        return sorted;
      }
    };
  }

  // Vitest 1 and 2 call the first of these, 4 the second, and 3 both.
  onFinished(files = [], errors = []) {
    return this.write(files, errors);
  }

  onTestRunEnd(modules, errors) {
    return this.write(modules.map((module) => module.task), errors);
  }

  async write(files, errors) {
    if (this.written) return;
    this.written = true;
    const retried = files.map(withFailedAttempts).filter((file) => file.tasks.length > 0);
    const report = {
      junit: await this.junit(this.vitest.config.bail ? files : files.filter(hasOutcome)),
      retried: retried.length > 0 ? await this.junit(retried) : '',
      errors: this.vitest.config.dangerouslyIgnoreUnhandledErrors ? [] : errors.map((e) => String(e?.message ?? e)),
      shuffle: this.shuffles ? String(this.vitest.config.sequence.seed) : '',
      replay: { seeds: this.seeds, order: this.order },
    };
    writeFileSync(join(JOB.scratch, 'vitest.json'), JSON.stringify(report));
  }

  /** With no file to write to, the JUnit reporter logs its lines. */
  async junit(files) {
    const { vitest } = this;
    const lines = [];
    const reporter = new this.builtIn.junit({});
    const logger = Object.create(vitest.logger, { log: { value: (line) => lines.push(line) } });
    const changes = { logger, config: { ...vitest.config, outputFile: undefined } };
    await reporter.onInit(new Proxy(vitest, { get: (target, key) => changes[key] ?? target[key] }));
    await (reporter.onFinished?.(files, []) ?? reporter.onTestRunEnd(files.map((task) => ({ task })), []));
    return lines.join('\n');
  }
}

/** A file with no tests would read as one that was never reached, which only --bail can cause. */
function hasOutcome(file) {
  return file.tasks.length > 0 || file.result?.state !== 'pass';
}

function importIn(vitest, name) {
  return vitest.runner.executeId?.(name) ?? vitest.runner.import(name);
}

async function builtInReporters(vitest) {
  const mapIn = async (name) => (await importIn(vitest, ofThisVitest(name))).ReportersMap;
  return (await mapIn('vitest/node')) ?? mapIn('vitest/reporters');
}

/** The Vitest that is running need not be the project's own, as under npx. */
function ofThisVitest(name) {
  try {
    return createRequire(realpathSync(process.argv[1])).resolve(name);
  } catch {
    return name;
  }
}

function shuffles({ config: { sequence } }) {
  return Boolean(sequence.shuffle) || sequence.sequencer?.name === 'RandomSequencer';
}

/** Gives every project a seed, since `describe.shuffle` would otherwise take the time, and returns them all. */
function pinSeeds(vitest) {
  return [vitest, ...vitest.projects].map(({ config: { sequence } }, i) => {
    sequence.seed = JOB.first?.seeds[i] ?? sequence.seed ?? vitest.config.sequence.seed ?? Date.now();
    return sequence.seed;
  });
}

/** Before Vitest 3, a file to run is a pair of its project and its path. */
function nameOf(spec) {
  return `${(spec[0] ?? spec.project).config.name ?? ''}:${spec.moduleId ?? spec[1]}`;
}

/** Returns a copy of a suite that has a failed test for each attempt which a later one made up for, and no other. */
function withFailedAttempts(suite) {
  const tasks = suite.tasks.flatMap((task) => (task.tasks ? withFailedAttempts(task) : failedAttempts(task)));
  return { ...suite, result: undefined, tasks: tasks.filter((task) => task.tasks?.length !== 0) };
}

/** Vitest keeps the errors of all attempts in one list, so they are shared out evenly. */
function failedAttempts(test) {
  const { state, errors = [], retryCount = 0 } = test.result ?? {};
  const attempts = state === 'pass' ? Math.min(retryCount, errors.length) : 0;
  const start = (attempt) => Math.ceil((attempt * errors.length) / attempts);
  return Array.from({ length: attempts }, (_, i) => ({
    ...test,
    result: { state: 'fail', errors: errors.slice(start(i), start(i + 1)) },
  }));
}
