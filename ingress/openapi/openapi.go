// Package openapi serves each listener's OpenAPI 3.1 document, which it expands from the outlines in its YAML files.
package openapi

import (
	"cmp"
	"embed"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"
	"github.com/labstack/echo/v4"
)

// API is one listener's outline.
type API string

// The APIs.
const (
	JSON  API = "json.yaml"
	Admin API = "admin.yaml"
)

//go:embed *.yaml
var outlines embed.FS

// outline is an API in short. common.yaml explains the notation.
type outline struct {
	Title, About, Auth string
	Operations         map[string]operation
	Schemas            map[string]fields
}

type operation struct {
	ID, Does, Body string
	Open           bool // to anybody
	Query, Headers fields
	Answers        map[int]string
}

// object is a part of the document. Its shape is OpenAPI's business, and the tests validate it.
type object = map[string]any

// Routes serves the API's document. That also names the listener's routes that it does not describe, such as Kannel's.
func Routes(api API, version string) func(*echo.Echo) {
	return func(e *echo.Echo) {
		document := sync.OnceValues(func() ([]byte, error) { return render(api, version, e.Routes()) })
		e.GET("/openapi.json", func(c echo.Context) error {
			text, err := document()
			if err != nil {
				return err
			}
			return c.JSONBlob(http.StatusOK, text)
		})
	}
}

func read(name API) (o outline, _ error) {
	text, err := outlines.ReadFile(string(name))
	if err == nil {
		err = yaml.UnmarshalWithOptions(text, &o, yaml.Strict())
	}
	return o, err
}

func render(api API, version string, served []*echo.Route) ([]byte, error) {
	o, err := read(api)
	common, commonErr := read("common.yaml")
	if err = cmp.Or(err, commonErr); err != nil {
		return nil, err
	}
	paths, schemas := map[string]object{}, object{}
	for _, part := range []outline{common, o} {
		for name, f := range part.Schemas {
			schemas[name] = f.schema(part.Schemas, common.Schemas)
		}
		for route, op := range part.Operations {
			method, path, _ := strings.Cut(route, " ")
			if paths[path] == nil {
				paths[path] = object{}
			}
			paths[path][strings.ToLower(method)] = op.expand(path)
		}
	}
	return json.Marshal(object{
		"openapi":        "3.1.0",
		"info":           object{"title": o.Title, "description": o.About, "version": cmp.Or(version, "unknown")},
		"servers":        []object{{"url": "/"}},
		"security":       []object{{o.Auth: []string{}}},
		"paths":          paths,
		"components":     object{"schemas": schemas, "securitySchemes": object{o.Auth: object{"type": "http", "scheme": o.Auth}}},
		"x-other-routes": undescribed(served, paths),
	}, json.Deterministic(true))
}

var (
	echoParameter = regexp.MustCompile(`:(\w+)`)
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
)

func undescribed(served []*echo.Route, paths map[string]object) (others []string) {
	for _, r := range served {
		if path := echoParameter.ReplaceAllString(r.Path, "{$1}"); paths[path][strings.ToLower(r.Method)] == nil {
			others = append(others, path)
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

func (op operation) expand(path string) object {
	inPath := fields{}
	for _, name := range pathParameter.FindAllStringSubmatch(path, -1) {
		inPath[name[1]] = "string"
	}
	answers := object{"default": object{"description": "A refusal or a failure. 429 and 503 come with Retry-After.", "content": content("application/problem+json=Problem")}}
	for status, body := range op.Answers {
		answers[strconv.Itoa(status)] = object{"description": http.StatusText(status), "content": content(body)}
	}
	expanded := object{
		"operationId": op.ID, "summary": op.Does, "responses": answers,
		"parameters": slices.Concat(inPath.parameters("path"), op.Query.parameters("query"), op.Headers.parameters("header")),
	}
	if op.Body != "" {
		expanded["requestBody"] = object{"required": true, "content": content(op.Body)}
	}
	if op.Open {
		expanded["security"] = []object{}
	}
	return expanded
}

func content(bodies string) object {
	media := object{}
	for body := range strings.FieldsSeq(bodies) {
		if mediaType, kind, labelled := strings.Cut(body, "="); labelled {
			media[mediaType] = object{"schema": schemaOf(kind)}
		} else {
			media[echo.MIMEApplicationJSON] = object{"schema": schemaOf(body)}
		}
	}
	return media
}
