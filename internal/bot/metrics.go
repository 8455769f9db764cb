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

	recovered, rescued, costUSD, tokens prometheus.Counter
}

func newMetrics(s *store.Store) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{s,
		prometheus.NewDesc("glovebox_runs", "Runs that have not ended, on all replicas.", []string{"state"}, nil)})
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
