package api

import (
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
)

// readAll reads a small body whole.
func readAll(c echo.Context, limit int64) ([]byte, error) {
	request := c.Request()
	var body []byte
	var err error
	if request.ContentLength != 0 && request.ContentLength <= limit {
		body, err = io.ReadAll(http.MaxBytesReader(c.Response(), request.Body, limit))
	}
	if _, past := errors.AsType[*http.MaxBytesError](err); past || request.ContentLength > limit {
		return nil, tooLarge("the body", limit, "send less at a time")
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "bad_body", "the body did not arrive whole: send it again")
	}
	return body, nil
}

// readJSON decodes a request's body, if it has one. It refuses unknown members,
// since a misspelt one would otherwise fall back to its default in silence.
func readJSON[T any](c echo.Context, limit int64, into *T) error {
	body, err := readAll(c, limit)
	if err != nil || len(body) == 0 {
		return err
	}
	err = json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	detail := "the body is not valid JSON: " + err.Error()
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		detail = "the body has a value of the wrong type at " + pointerText(wrong.JSONPointer)
		if errors.Is(err, json.ErrUnknownName) {
			detail = "the body has a member that this route does not know: " + pointerText(wrong.JSONPointer)
		}
	}
	return refuse(http.StatusBadRequest, "bad_request", clip(detail))
}

func pointerText(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "its top"
	}
	return string(pointer)
}

// clip bounds a message that may quote a request.
func clip(message string) string {
	const maxMessage = 300
	if len(message) <= maxMessage {
		return message
	}
	return message[:maxMessage] + "…"
}
