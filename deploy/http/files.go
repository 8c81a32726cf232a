package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

var pagePaths = []string{"/console/", "/driver/", "/ride/"}

// A page holds its user's token, so it runs no script but its own files, and calls no other server than the
// identity provider. A map's tiles are images, and can come from anywhere.
func pageHeaders(providerOrigins []string) map[string]string {
	policy := "default-src 'self'; img-src 'self' data: blob: http: https:; " +
		"object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	if len(providerOrigins) > 0 {
		policy += "; connect-src 'self' " + strings.Join(providerOrigins, " ")
	}
	return map[string]string{"content-security-policy": policy, "x-frame-options": "DENY", "referrer-policy": "strict-origin"}
}

// files serves the pages and the OpenAPI description. Each is read and compressed once, until it is rebuilt.
type files struct {
	folder      fs.FS
	pageHeaders map[string]string
	read        sync.Map // Of *file, by name.
}

type file struct {
	modified       time.Time
	plain, gzipped []byte
	tag            string
}

// serve says whether the request was for a file.
func (f *files) serve(x *exchange) bool {
	asked, headers := x.request.URL.Path, x.response.Header()
	if x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
		return false
	}
	if asked == "/" || slices.Contains(pagePaths, asked+"/") {
		// Relative, because a load balancer may speak another scheme.
		headers.Set("location", cmp.Or(strings.TrimSuffix(asked, "/"), "/console")+"/")
		x.send(http.StatusFound, textType, nil)
		return true
	}
	isPage := slices.ContainsFunc(pagePaths, func(page string) bool { return strings.HasPrefix(asked, page) })
	if !isPage && asked != "/openapi.json" {
		return false
	}
	if strings.HasSuffix(asked, "/") {
		asked += "index.html"
	}
	found := f.find(asked[1:])
	if found == nil {
		return false
	}

	if isPage {
		for name, value := range f.pageHeaders {
			headers.Set(name, value)
		}
	}
	headers.Set("etag", found.tag)
	headers.Set("cache-control", "no-cache")
	switch contentType := mime.TypeByExtension(path.Ext(asked)); {
	case strings.Contains(x.request.Header.Get("if-none-match"), found.tag):
		x.response.WriteHeader(http.StatusNotModified)
	case x.acceptsGzip():
		headers.Set("content-encoding", "gzip")
		x.send(http.StatusOK, contentType, found.gzipped)
	default:
		x.send(http.StatusOK, contentType, found.plain)
	}
	return true
}

// find cannot leave the folder, since an fs.FS refuses a name that has "..".
func (f *files) find(name string) *file {
	about, err := fs.Stat(f.folder, name)
	if err != nil || !about.Mode().IsRegular() {
		return nil
	}
	if known, isKnown := f.read.Load(name); isKnown && known.(*file).modified.Equal(about.ModTime()) {
		return known.(*file)
	}
	contents, err := fs.ReadFile(f.folder, name)
	if err != nil {
		return nil
	}
	digest := sha256.Sum256(contents)
	fresh := &file{about.ModTime(), contents, gzipped(contents), fmt.Sprintf(`W/"%x"`, digest[:10])}
	f.read.Store(name, fresh)
	return fresh
}
