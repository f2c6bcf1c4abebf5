import type { Observation } from '../observation.ts';
import type { Assignment, EngineChoice, FeatureName, QueryProfile } from '../profile.ts';

export interface Decision {
  readonly assignment: Assignment;
  /** For the whole plan, from a strategy that predicts costs. */
  readonly predictedMs?: number;
  /** With `predictedMs`, it lets the router switch early, and settle on the faster of the two for a repeated plan. */
  readonly alternative?: Alternative;
}

export interface Alternative {
  readonly assignment: Assignment;
  readonly predictedMs: number;
}

/** Explains a fragment's assignment: `baseline` plus the contributions is the model's output, in `unit`. */
export interface Attribution {
  readonly unit: string;
  readonly baseline: number;
  readonly contributions: Readonly<Record<string, number>>;
}

/** A decision that an engine declined at run time. */
export interface DeclinedDecision {
  readonly assignment: Assignment;
  /** The declined attempt plus the fallback. It is the cost of the decision, and is not attributable to one engine. */
  readonly totalMs: number;
}

export interface Strategy {
  decide(profile: QueryProfile, engines: EngineChoice): Decision;
  /** SHAP values, one set for each fragment. */
  attribute?(profile: QueryProfile, engines: EngineChoice): readonly Attribution[];
  /** Reports that `assignment` ran in `ms`. After a fallback, `declined` describes the strategy's original decision. */
  observe?(profile: QueryProfile, assignment: Assignment, ms: number, declined?: DeclinedDecision): void;
}

export interface TrainingOptions {
  readonly engines: EngineChoice;
  readonly seed: number;
  /** The manifest's settings for this strategy. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** Restricts the features that it may use, for ablation. */
  readonly features?: readonly FeatureName[];
}

/** `Parameters` is plain JSON, which a model file stores. A fixed rule has no `train`. */
export interface StrategyDefinition<Parameters = unknown> {
  /** The JSON schema of its settings in a manifest, with their defaults. */
  readonly settings?: object;
  /** The JSON schema against which a model file's parameters are checked. */
  readonly parameters?: object;
  /** It uses the two history features, so its model stores a history and fills them. */
  readonly readsHistory?: true;
  /** It implements `observe`, which only the `online` study calls. */
  readonly learnsOnline?: true;
  train?(observations: readonly Observation[], options: TrainingOptions): Parameters;
  /** Multiplies each engine's predicted times by its factor, to calibrate a shipped model. */
  scaleTimes?(parameters: Parameters, getFactor: (engine: string) => number): Parameters;
  create(parameters: Parameters): Strategy;
}
