package bot

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/glovebox/glovebox/internal/bot/store"
)

// metrics are served to anybody, so no label names an account, a repository or a run.
type metrics struct {
	registry       *prometheus.Registry
	webhooks, runs *prometheus.CounterVec
	webhookSeconds *prometheus.HistogramVec
	runSeconds     prometheus.Histogram

	recovered, rescued, strangersRefused, costUSD, tokens prometheus.Counter
}

func newMetrics(s *store.Store) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		backlog{store: s, runs: prometheus.NewDesc("glovebox_runs", "Runs that have not ended, on all replicas.", []string{"state"}, nil)},
		newPullMetrics(s),
	)
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &metrics{
		registry: registry,
		webhooks: with.NewCounterVec(prometheus.CounterOpts{Name: "glovebox_webhooks_total", Help: "Webhooks, by what became of them."}, []string{"result"}),
		runs:     with.NewCounterVec(prometheus.CounterOpts{Name: "glovebox_runs_ended_total", Help: "Runs whose outcome is on GitHub."}, []string{"status"}),
		webhookSeconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "glovebox_webhook_duration_seconds", Help: "Time to answer a webhook."}, nil),
		runSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "glovebox_run_duration_seconds", Help: "Time that a run's last attempt took.", Buckets: prometheus.ExponentialBuckets(2, 2, 12)}),
		recovered: counter("glovebox_webhooks_recovered_total", "Missed webhooks that were fetched from GitHub."),
		rescued:   counter("glovebox_jobs_rescued_total", "Jobs taken back from dead workers."),
		costUSD:   counter("glovebox_model_cost_usd_total", "What the models have cost."),
		tokens:    counter("glovebox_model_tokens_total", "Tokens used, without cache reads."),

		strangersRefused: counter("glovebox_stranger_runs_refused_total", "Runs that daily-stranger-runs kept from starting."),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, ErrorHandling: promhttp.ContinueOnError})
}

func (m *metrics) timeWebhooks(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.webhookSeconds, next)
}

// backlog asks the database at each scrape. If that does not answer, the series are absent.
type backlog struct {
	store *store.Store
	runs  *prometheus.Desc
}

func (b backlog) Describe(out chan<- *prometheus.Desc) { out <- b.runs }

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	counts, err := b.store.Backlog(ctx)
	if err != nil {
		return
	}
	for state, n := range map[string]int{"waiting": counts.Waiting, "ready": counts.Ready, "running": counts.Running, "held": counts.Held} {
		out <- prometheus.MustNewConstMetric(b.runs, prometheus.GaugeValue, float64(n), state)
	}
}

// pullMetrics are the outcomes of the App's pull requests. Like backlog, they come from the database.
type pullMetrics struct {
	store                                *store.Store
	pulls, cost, mergeRate, costPerMerge *prometheus.Desc
}

func newPullMetrics(s *store.Store) pullMetrics {
	describe := func(name, help string, more ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"task", "agent"}, more...), nil)
	}
	return pullMetrics{
		store:        s,
		pulls:        describe("glovebox_pull_requests", "The App's pull requests that are open, or ended within the retention.", "outcome"),
		cost:         describe("glovebox_decided_pull_requests_cost_usd", "What the runs on merged and closed pull requests have cost."),
		mergeRate:    describe("glovebox_pull_request_merge_rate", "The share of merged and closed pull requests that were merged."),
		costPerMerge: describe("glovebox_cost_per_merged_pull_request_usd", "The cost of merged and closed pull requests, for each merged one."),
	}
}

func (m pullMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.pulls, m.cost, m.mergeRate, m.costPerMerge} {
		out <- desc
	}
}

func (m pullMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	tallies, err := m.store.AllTallies(ctx)
	if err != nil {
		return
	}
	for _, t := range tallies {
		gauge := func(desc *prometheus.Desc, value float64, more ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{t.Task, t.Agent}, more...)...)
		}
		for _, state := range store.PullStates() {
			gauge(m.pulls, float64(t.Pulls[state]), string(state))
		}
		gauge(m.cost, t.DecidedCostUSD)
		if t.Decided() > 0 {
			gauge(m.mergeRate, t.MergeRate())
		}
		if t.Merged() > 0 {
			gauge(m.costPerMerge, t.CostPerMergeUSD())
		}
	}
}
