package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestVersionAndHelpNeedNothing(t *testing.T) {
	if got := firehose(t, "--version").succeed(); !regexp.MustCompile(`^firehose \S+ \(go\S+, \w+/\w+\)\n$`).MatchString(got) {
		t.Errorf("the version is %q", got)
	}
	bare := firehose(t)
	bare.Env = append(bare.Env, "FIREHOSE_VERSION=1.2.3") // As an image's build may leave it.
	if got := bare.succeed(); !strings.Contains(got, "firehose demo") || !strings.Contains(got, "tail ") {
		t.Errorf("the help is %s", got)
	}
}

func TestPublishAndTailSayWhatIsWrong(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	sampler := s.newToken("--name", "sampler", "--scope", "sample")
	file := writeFile(t, "one.jsonl", `{"text":"hi","user":{"id_str":"7"}}`)
	for want, args := range map[string][]string{
		"name files to send":     {"publish"},
		"no such file":           {"publish", file, "missing.jsonl"},
		"is a directory":         {"publish", dir},
		"is not a format":        {"publish", "--format", "csv", file},
		"--rate must be above 0": {"publish", "--rate", "0", file},
		"only 1 items":           {"publish", "--skip", "2", file},
		"publish scope":          {"publish", "--token", sampler, file},
		"wss://HOST/subscribe":   {"publish", "--from", "jetstream"},
		"give --token":           {"tail", "--token", ""},
		"the whole firehose":     {"tail", "--token", sampler},
		"406: locations":         {"tail", "--locations", "-10,35,30"},
		"add --out DIR":          {"tail", "--compress"},
		"is not an archive":      {"tail", "--scrub", dir},
	} {
		if got := s.command(args...).fail(); !strings.Contains(got, want) {
			t.Errorf("%v said %q, want %q", args, got, want)
		}
	}
	if got := s.Replay(firehosePath); len(got) > 0 {
		t.Errorf("a refused run published %v", got)
	}
}
