package history

// Defaults returns the thresholds that zero stands for in [Options].
func Defaults() Options { return Options{SteadyRuns: steadyRuns, MaxNewFailures: maxNewFailures} }
