package main

import (
	"strings"
	"testing"
)

func TestBadRowsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"amdgcn.permlane64 | any* = any | convergent | | v_permlane64_b32":    "the uniformity must be",
		"amdgcn.permlane64 | any* = any | convergent | - | v_permlane64_b32":  "the uniformity must be",
		"amdgcn.permlane64 | any* = any | convergent | v_permlane64_b32":      "4 columns",
		"amdgcn.novel | i32 = i32 | | operands | v_*":                         "has no v_novel",
		"amdgcn.perm | i32 = i32 i32 i32 | | operands | v_perm_b32(0 1)":      "2 roles for 3 arguments",
		"amdgcn.perm | i32 = i32 i32 i32 | | operands | v_perm_b32(0 1 high)": `"high" is none of`,
		"abs | integer = int | | operands |":                                  `"integer" is none of`,
	} {
		if _, err := parseTable(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", line, err, want)
		}
	}
}

func TestBracesMakeRows(t *testing.T) {
	rows, err := parseTable("amdgcn.cube{id,ma} | f32 = f32 f32 f32 | | operands | v_*_f32")
	if err != nil || len(rows) != 2 || rows[1].constant != "AMDCubema" || rows[1].ops[0].String() != "v_cubema_f32" {
		t.Errorf("%+v, %v", rows, err)
	}
}
