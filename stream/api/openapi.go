package api

import (
	"embed"
	"encoding/json"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi
var openAPIParts embed.FS

// yamlMap is a YAML mapping, whose values are scalars, lists and more mappings.
type yamlMap = map[string]any

// openAPIDocument merges the parts. They are fixed at build time, so a fault in one is a bug, which any test of a server finds.
var openAPIDocument = sync.OnceValue(func() []byte {
	document := yamlMap{}
	files, _ := openAPIParts.ReadDir("openapi") // What is embedded can always be read.
	for _, file := range files {
		source, _ := openAPIParts.ReadFile("openapi/" + file.Name())
		var part yamlMap
		if err := yaml.Unmarshal(source, &part); err != nil {
			panic(fmt.Errorf("openapi/%s: %w", file.Name(), err))
		}
		delete(part, "shared")
		merge(document, part)
	}
	encoded, err := json.Marshal(document)
	if err != nil {
		panic(fmt.Errorf("the OpenAPI document has a key that needs quotes: %w", err))
	}
	return encoded
})

func merge(into, from yamlMap) {
	for key, value := range from {
		have, hasMap := into[key].(yamlMap)
		if more, isMap := value.(yamlMap); hasMap && isMap {
			merge(have, more)
		} else {
			into[key] = value
		}
	}
}
