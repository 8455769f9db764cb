package main

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestCompareTakesTurnsAndStopsAtAFailedJob(t *testing.T) {
	t.Parallel()
	var order string
	broken := errors.New("no patch")
	named := func(name string) contender {
		return contender{name, func(context.Context) (sample, error) {
			if order += name; len(order) == 7 {
				return sample{}, broken
			}
			return sample{time: 1}, nil
		}}
	}
	if err := compare(t.Context(), 2, named("a"), named("b")); err != nil || order != "abbaab" {
		t.Errorf("a warm-up and two rounds ran as %q, with the error %v", order, err)
	}
	if err := compare(t.Context(), 2, named("a"), named("b")); !errors.Is(err, broken) || len(order) != 7 {
		t.Errorf("after a failed job, the order is %q and the error %v", order, err)
	}
}

func TestSummarise(t *testing.T) {
	t.Parallel()
	samples := []sample{{90, 8, 1}, {10, 2, 7}, {20, 4, 2}, {40, 6, 3}}
	for n, want := range map[int]summary{1: {90, 90, 90, 8, 1}, 3: {20, 10, 90, 4, 7}, 4: {30, 10, 90, 5, 7}} {
		if got := summarise(samples[:n]); got != want {
			t.Errorf("the summary of %v = %#v, want %#v", samples[:n], got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	t.Parallel()
	if chosen, err := choose([]string{"files"}); err != nil || len(chosen) != 1 || chosen[0].name != "files" {
		t.Errorf("choose(files) = %v, %v", chosen, err)
	}
	if _, err := choose([]string{"flies"}); err == nil || !strings.Contains(err.Error(), `no section "flies": choose from agent, files`) {
		t.Errorf("choose(flies) = %v", err)
	}
}
