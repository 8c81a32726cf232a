package main

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
)

const (
	grpcWebType     = "application/grpc-web"
	grpcWebTextType = "application/grpc-web-text"
	// A frame begins with one of these, and then its length in four bytes.
	messageFrame, trailersFrame = 0x00, 0x80
	frameHeadBytes              = 5
)

type grpcWeb struct {
	x                   *exchange
	isStream            bool
	isTextIn, isTextOut bool
	contentType         string
	unsent              []byte // A single answer goes out with its trailers.
}

// newGRPCWeb takes a nil method for a request that is only to be refused.
func newGRPCWeb(x *exchange, m *method) *grpcWeb {
	w := &grpcWeb{x: x, isStream: m != nil && m.IsStreamingServer(), contentType: grpcWebType + "+proto"}
	w.isTextIn = strings.HasPrefix(x.request.Header.Get("content-type"), grpcWebTextType)
	w.isTextOut = w.isTextIn || strings.HasPrefix(x.request.Header.Get("accept"), grpcWebTextType)
	if w.isTextOut {
		w.contentType = grpcWebTextType + "+proto"
	}
	return w
}

func (w *grpcWeb) request(body []byte) ([]byte, *refusal) {
	if w.isTextIn {
		var err error
		if body, err = decodePieces(bytes.TrimSpace(body)); err != nil {
			return nil, malformed("the body is not base64")
		}
	}
	if len(body) < frameHeadBytes || int(binary.BigEndian.Uint32(body[1:])) != len(body)-frameHeadBytes {
		return nil, malformed("the body is not one gRPC-Web frame")
	}
	if body[0] != messageFrame {
		return nil, malformed("a request's message cannot be compressed")
	}
	return body[frameHeadBytes:], nil
}

// decodePieces decodes in place. A client may encode its body in pieces, each with its own padding.
func decodePieces(text []byte) ([]byte, error) {
	const groupBytes = 4
	decoded := text[:0]
	for len(text) > 0 {
		var group [groupBytes]byte
		taken := min(groupBytes, len(text))
		count, err := base64.StdEncoding.Decode(group[:], text[:taken])
		if err != nil {
			return nil, err
		}
		decoded, text = append(decoded, group[:count]...), text[taken:]
	}
	return decoded, nil
}

func framed(kind byte, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))), data...)
}

func (w *grpcWeb) frame(kind byte, data []byte) []byte {
	if w.isTextOut {
		return base64.StdEncoding.AppendEncode(nil, framed(kind, data))
	}
	return framed(kind, data)
}

func (w *grpcWeb) answer(message []byte) error {
	if w.isStream {
		return w.x.sendNext(w.contentType, w.frame(messageFrame, message))
	}
	w.unsent = w.frame(messageFrame, message)
	return nil
}

func trailersOf(refused *refusal) [][2]string {
	if refused == nil {
		return [][2]string{{"grpc-status", "0"}}
	}
	refused.count()
	details, _ := proto.Marshal(refused.status.Proto())
	return [][2]string{
		{"grpc-status", strconv.Itoa(int(refused.status.Code()))},
		{"grpc-message", strings.ReplaceAll(url.PathEscape(refused.status.Message()), "%20", " ")},
		{"grpc-status-details-bin", base64.RawStdEncoding.EncodeToString(details)},
	}
}

func (w *grpcWeb) end(refused *refusal) {
	trailers := trailersOf(refused)
	if w.x.stream == nil && w.unsent == nil {
		for _, trailer := range trailers {
			w.x.response.Header().Set(trailer[0], trailer[1])
		}
		w.x.send(http.StatusOK, w.contentType, nil)
		return
	}
	var lines []byte
	for _, trailer := range trailers {
		lines = fmt.Appendf(lines, "%s:%s\r\n", trailer[0], trailer[1])
	}
	if last := w.frame(trailersFrame, lines); w.isStream {
		_ = w.x.sendNext(w.contentType, last)
	} else {
		w.x.send(http.StatusOK, w.contentType, append(w.unsent, last...))
	}
}
