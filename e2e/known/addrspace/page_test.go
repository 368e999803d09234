package addrspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	browser = "chromium"
	markup  = "</script><img src=x onerror=alert(1)><!--"
)

// clicks follows a finding, then a step of its chain, and writes down what it saw.
const clicks = `<script>
const seen = [];
const note = () => seen.push(document.querySelector(".selected span").textContent + " | " +
  document.querySelectorAll("main .chained").length + " | " + document.querySelector("#detail h3").textContent);
addEventListener("hashchange", () => {
  note();
  if (seen.length == 1) return [...document.querySelectorAll("#detail a")].find((a) => a.textContent.includes("select")).click();
  seen.push(document.querySelector("main h2").textContent, document.images.length + " images");
  document.body.replaceChildren(seen.join("\n"));
});
document.querySelector("#findings a").click();
</script>`

func TestPageFollowsChainsAndShowsNamesAsText(t *testing.T) {
	tools.Need(t, browser)
	source := strings.Replace(string(readCase(t, "really_mixed.ll")), "@k(", `@"`+markup+`"(`, 1)
	page := must(toolchain.Explain([]toolchain.Input{{Name: markup, Data: []byte(source)}}, toolchain.ReportHTML, options()))(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "page.html")
	if err := os.WriteFile(path, append(page, clicks...), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"),
		"--virtual-time-budget=5000", "--dump-dom", "file://" + path,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which it refuses to run as root
	}
	_, body, _ := strings.Cut(string(must(tools.Run(nil, browser, args...))(t)), "<body>")
	const want = `%v = load volatile i32, ptr %p, align 4 | 4 | global, from:
%p = select i1 %odd, ptr %local, ptr %global | 4 | global, from:
define amdgpu_kernel void @"&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;&lt;!--"(ptr %out, i32 %n)
0 images</body>`
	if !strings.HasPrefix(body, want) {
		t.Errorf("the page showed\n%.2000s\nwant\n%s", body, want)
	}
}
