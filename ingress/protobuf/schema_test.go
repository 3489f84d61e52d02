package protobuf

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/baton/baton/ingress/protobuf/batonv1"
)

const published, released = "../../docs/baton.proto", "testdata/released.proto"

func source(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func compile(t *testing.T, text string) protoreflect.FileDescriptor {
	t.Helper()
	sources := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"baton.proto": text})}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}).Compile(t.Context(), "baton.proto")
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

func describe(f protoreflect.FieldDescriptor) string {
	s := fmt.Sprint(f.Name(), " ", f.Cardinality(), " ", f.Kind())
	if f.Message() != nil {
		s += " " + string(f.Message().FullName())
	}
	if f.ContainingOneof() != nil {
		s += " in " + string(f.ContainingOneof().Name())
	}
	return s
}

// breaks lists what a client that was built from one schema would misread in another.
func breaks(was, is protoreflect.FileDescriptor) (faults []string) {
	for i := range was.Messages().Len() {
		old := was.Messages().Get(i)
		if now := is.Messages().ByName(old.Name()); now == nil || now.FullName() != old.FullName() {
			faults = append(faults, fmt.Sprint(old.FullName(), " is gone"))
		} else {
			faults = append(faults, breaksOf(old, now)...)
		}
	}
	return faults
}

func breaksOf(old, now protoreflect.MessageDescriptor) (faults []string) {
	for i := range old.Fields().Len() {
		f := old.Fields().Get(i)
		switch g := now.Fields().ByNumber(f.Number()); {
		case g != nil && describe(g) != describe(f):
			faults = append(faults, fmt.Sprintf("%s.%d was %s, and is %s", old.Name(), f.Number(), describe(f), describe(g)))
		case g == nil && now.Fields().ByName(f.Name()) != nil:
			faults = append(faults, fmt.Sprintf("%s.%s has another number", old.Name(), f.Name()))
		case g == nil && !now.ReservedRanges().Has(f.Number()):
			faults = append(faults, fmt.Sprintf("%s.%d is gone, and not reserved", old.Name(), f.Number()))
		}
	}
	for i := range now.Fields().Len() {
		if n := now.Fields().Get(i).Number(); old.ReservedRanges().Has(n) {
			faults = append(faults, fmt.Sprintf("%s.%d was reserved", old.Name(), n))
		}
	}
	return faults
}

func TestTheCodeIsThatOfThePublishedSchema(t *testing.T) {
	if !proto.Equal(protodesc.ToFileDescriptorProto(compile(t, source(t, published))), protodesc.ToFileDescriptorProto(pb.File_baton_proto)) {
		t.Error("batonv1 is stale; run: go generate ./ingress/protobuf")
	}
}

func TestThePublishedSchemaKeepsToTheReleasedOne(t *testing.T) {
	for _, fault := range breaks(compile(t, source(t, released)), compile(t, source(t, published))) {
		t.Error(fault)
	}
}

func TestABreakingChangeIsCaught(t *testing.T) {
	const lane = "string lane = 12;"
	text := source(t, released)
	edited := func(with string) protoreflect.FileDescriptor { return compile(t, strings.Replace(text, lane, with, 1)) }
	for _, c := range []struct{ was, is, want string }{
		{lane, "string lane = 40;", "Submit.lane has another number"},
		{lane, "reserved 12; string lane = 40;", "Submit.lane has another number"},
		{lane, "string queue = 12;", "Submit.12 was lane optional string, and is queue optional string"},
		{lane, "int32 lane = 12;", "Submit.12 was lane optional string, and is lane optional int32"},
		{lane, "repeated string lane = 12;", "Submit.12 was lane optional string, and is lane repeated string"},
		{lane, "", "Submit.12 is gone, and not reserved"},
		{"reserved 12;", "string queue = 12;", "Submit.12 was reserved"},
		{lane, "reserved 12;", ""},
		{lane, lane + "string colour = 40;", ""},
	} {
		if got := breaks(edited(c.was), edited(c.is)); !slices.Equal(got, slices.DeleteFunc([]string{c.want}, func(s string) bool { return s == "" })) {
			t.Errorf("from %q to %q: got %q, want %q", c.was, c.is, got, c.want)
		}
	}
}
