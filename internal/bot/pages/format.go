package pages

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/glovebox/glovebox/internal/report"
)

const day = 24 * time.Hour

func number(n any) string { return message.NewPrinter(language.English).Sprint(n) }

func dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return message.NewPrinter(language.English).Sprintf("$%.2f", usd)
}

func duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return "<1s"
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm %ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}

// relative describes a time from now, as in "3 hours ago" and "in 2 days".
func relative(t time.Time) string {
	var amount string
	switch d := time.Since(t).Abs(); {
	case d < time.Minute && t.Before(time.Now()):
		return "just now"
	case d < time.Minute:
		amount = "under a minute"
	case d < time.Hour:
		amount = report.Count(int(d/time.Minute), "minute")
	case d < 2*day:
		amount = report.Count(int(d.Round(time.Hour)/time.Hour), "hour")
	default:
		amount = report.Count(int(d.Round(day)/day), "day")
	}
	if t.After(time.Now()) {
		return "in " + amount
	}
	return amount + " ago"
}

// sentence starts a message with a capital, and ends it with a full stop unless it has its own final mark.
func sentence(text string) string {
	text = report.Sentence(text)
	if strings.TrimRight(text, ".?!…") != text {
		return text
	}
	return text + "."
}

// span is a piece of prose. Its Kind is "" for plain words.
type span struct{ Kind, Text string }

// One pattern for both would take quadratic time: for each mark after a block that is never closed, it would read to the text's end.
var (
	codeBlock   = regexp.MustCompile("(?ms)^```\\w*\\n(.+?)\\n```$\\n?")
	inlineMarks = regexp.MustCompile("`(?P<code>[^`\\n]+)`|\\B\\*\\*(?P<strong>\\w[^*`\\n]*)\\*\\*\\B")
)

// spans finds the only Markdown that the pages heed: code and bold. Neither can hide a word, or lead anywhere.
func spans(text string) (all []span) {
	var done int
	for _, at := range codeBlock.FindAllStringSubmatchIndex(text, -1) {
		all = append(all, inlineSpans(text[done:at[0]])...)
		all = append(all, span{"block", text[at[2]:at[3]]})
		done = at[1]
	}
	return append(all, inlineSpans(text[done:])...)
}

// inlineSpans is spans for a text that has no block of code.
func inlineSpans(text string) (all []span) {
	var done int
	for _, at := range inlineMarks.FindAllStringSubmatchIndex(text, -1) {
		for group, kind := range inlineMarks.SubexpNames() {
			if kind != "" && at[2*group] >= 0 {
				all = append(all, span{Text: text[done:at[0]]}, span{kind, text[at[2*group]:at[2*group+1]]})
			}
		}
		done = at[1]
	}
	return append(all, span{Text: text[done:]})
}

// clip cuts a text to a number of characters, and ends it with an ellipsis if it was longer.
func clip(text string, characters int) string {
	if cut := fmt.Sprintf("%.*s", characters, text); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}
