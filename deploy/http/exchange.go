package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// As JSON, the services' largest request is several times its size.
	maxBodyBytes    = 4 << 20
	smallestGzipped = 1 << 10
	// A client has writeTimeout to read each piece of an answer.
	pieceBytes   = 64 << 10
	writeTimeout = 30 * time.Second
	// An answer to a request that no limit counts is tiny, and must not be held for long.
	uncountedWriteTimeout = 250 * time.Millisecond
)

var (
	bodyTooLarge = tooLarge("the request's body is over 4 MiB")
	errGone      = status.Error(codes.Canceled, "the client has gone")
)

// An exchange is one request and its answer, each moved within bounds of size and time.
type exchange struct {
	request  *http.Request
	response http.ResponseWriter
	pass     *pass     // Nil unless the request was admitted.
	stream   io.Writer // Nil until a stream begins.

	endsWithHeaders bool // They must go in HTTP/2's last frame, and so not be flushed.
}

// readBody counts the bytes against the caller as they come, so a length that is only claimed costs nothing.
func (x *exchange) readBody() ([]byte, *refusal) {
	if encoding := x.request.Header.Get("content-encoding"); encoding != "" && encoding != "identity" {
		return nil, malformed("a request's body cannot be compressed")
	}
	if x.request.ContentLength > maxBodyBytes {
		return nil, bodyTooLarge
	}
	body := make([]byte, 0, 512)
	for {
		count, err := x.request.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+count]
		switch {
		case len(body) > maxBodyBytes:
			return nil, bodyTooLarge
		case err == io.EOF:
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, malformedAs(http.StatusRequestTimeout, "the request was not sent within 60 s")
		case err != nil:
			return nil, malformed("the request's body is cut short")
		case len(body) == cap(body):
			more := min(len(body), maxBodyBytes+1-len(body))
			if refused := x.pass.hold(more); refused != nil {
				return nil, refused
			}
			body = append(make([]byte, 0, len(body)+more), body...)
		}
	}
}

// discardBody lets a client that is still sending see its refusal. HTTP/1 would reset the connection under it.
func (x *exchange) discardBody() {
	if x.request.ProtoMajor == 1 && x.request.Header.Get("expect") == "" {
		_, _ = io.CopyN(io.Discard, x.request.Body, 2*maxBodyBytes)
	}
}

func (x *exchange) acceptsGzip() bool {
	for offer := range strings.SplitSeq(x.request.Header.Get("accept-encoding"), ",") {
		if name, weight, _ := strings.Cut(strings.ReplaceAll(offer, " ", ""), ";q="); strings.EqualFold(name, "gzip") {
			value, err := strconv.ParseFloat(weight, 32)
			return err != nil || value > 0
		}
	}
	return false
}

// newGzip keeps nothing between writes, where a usual compressor would cost each open stream a megabyte.
func newGzip(w io.Writer) *gzip.Writer {
	compressor, _ := gzip.NewWriterLevel(w, gzip.StatelessCompression)
	return compressor
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	compressor := newGzip(&packed)
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	return packed.Bytes()
}

// send writes a whole answer.
func (x *exchange) send(httpStatus int, contentType string, body []byte) {
	headers := x.response.Header()
	if len(body) >= smallestGzipped && x.acceptsGzip() && headers.Get("content-encoding") == "" {
		headers.Set("content-encoding", "gzip")
		body = gzipped(body)
	}
	headers.Set("content-type", contentType)
	headers.Set("content-length", strconv.Itoa(len(body)))
	x.discardBody()
	x.response.WriteHeader(httpStatus)
	_, _ = x.Write(body)
}

// sendNext writes the next part of a stream, at once.
func (x *exchange) sendNext(contentType string, part []byte) error {
	if x.stream == nil {
		x.response.Header().Set("content-type", contentType)
		if x.stream = x; x.acceptsGzip() {
			x.response.Header().Set("content-encoding", "gzip")
			x.stream = newGzip(x)
		}
	}
	control := http.NewResponseController(x.response)
	if _, err := x.stream.Write(part); err != nil || control.Flush() != nil {
		return errGone
	}
	_ = control.SetWriteDeadline(time.Time{})
	return nil
}

func (x *exchange) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		x.renewDeadline()
		if _, err := x.response.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (x *exchange) renewDeadline() {
	timeout := writeTimeout
	if x.pass == nil && x.request.ProtoMajor > 1 { // In HTTP/1, the limit on connections bounds these too.
		timeout = uncountedWriteTimeout
	}
	_ = http.NewResponseController(x.response).SetWriteDeadline(time.Now().Add(timeout))
}

// finish counts the request as open until its client has taken the last of the answer.
func (x *exchange) finish() {
	if x.pass != nil {
		defer x.pass.end()
	}
	if compressor, isCompressed := x.stream.(*gzip.Writer); isCompressed {
		_ = compressor.Close()
	}
	x.renewDeadline()
	if !x.endsWithHeaders {
		_ = http.NewResponseController(x.response).Flush()
	}
}
