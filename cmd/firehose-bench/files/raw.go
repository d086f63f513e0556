package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

// rawLines makes a body of about 4 MB, so that the pause between requests counts for little.
const rawLines = 10_000

func (s server) request(ctx context.Context, method, target string, body io.Reader, size int64, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, s.url+target, body)
	if err != nil {
		return err
	}
	request.ContentLength = size
	request.Header.Set("Authorization", "Bearer "+string(s.token))
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", target, response.Status)
	}
	return read(response.Body)
}

// ingestRaw posts the file in order without looking at it: every line has the same length.
func (s server) ingestRaw(ctx context.Context, path string, statuses int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for first := 0; first < statuses && err == nil; first += rawLines {
		lines := min(rawLines, statuses-first)
		body := io.NewSectionReader(file, int64(first*lineBytes), int64(lines*lineBytes))
		err = s.request(ctx, http.MethodPost, "/v1/ingest", body, body.Size(), func(reply io.Reader) error {
			var receipt struct{ Accepted int }
			if err := json.NewDecoder(reply).Decode(&receipt); err != nil || receipt.Accepted != lines {
				return errors.Join(fmt.Errorf("ingest accepted %d statuses of %d", receipt.Accepted, lines), err)
			}
			return nil
		})
	}
	return err
}

// replayRaw copies the newest statuses to a file as curl would: unparsed and unsynced.
func (s server) replayRaw(ctx context.Context, dir string, statuses int) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "raw.jsonl"))
	if err != nil {
		return err
	}
	err = s.request(ctx, http.MethodGet, fmt.Sprintf("/1.1/statuses/firehose.json?count=-%d", statuses), nil, 0, func(body io.Reader) error {
		_, err := io.Copy(file, body)
		return err
	})
	return errors.Join(err, file.Close())
}
