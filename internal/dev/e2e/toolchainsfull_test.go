package e2e

import (
	"flag"
	"testing"
)

var full = flag.Bool("full", false, "also run the tests that download or copy gigabytes")

// largeToolchain is a project with no dependencies, and what building and testing it must print.
type largeToolchain struct {
	tools   string
	project files
	script  string
	want    []string
}

func javaProject() files {
	return files{
		".gitignore": "build\n.gradle\ntarget\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion>
			<groupId>test.example</groupId><artifactId>app</artifactId><version>1</version></project>`,
		"settings.gradle": "rootProject.name = 'app'\n",
		"build.gradle":    "plugins { id 'application' }\napplication { mainClass = 'App' }\n",
		"src/main/java/App.java": `public class App {
			public static void main(String[] args) { System.out.println("answer " + 6 * 7 + " on " + Runtime.version()); }
		}`,
	}
}

func rubyProject() files {
	return files{
		".gitignore": "*.gem\nGemfile.lock\n",
		"Gemfile":    "gem 'answer'\n",
		"answer.gemspec": `Gem::Specification.new("answer", "1.0") { |s|
			s.summary = "Answers"; s.authors = ["Test"]; s.files = Dir["ext/*"]; s.extensions = ["ext/extconf.rb"] }`,
		"ext/extconf.rb": "require 'mkmf'\ncreate_makefile 'answer'\n",
		"ext/answer.c":   "#include <ruby.h>\nvoid Init_answer(void) { rb_define_global_const(\"ANSWER\", INT2NUM(42)); }\n",
		"test.rb":        "require 'answer'\nrequire 'yaml'\nrequire 'openssl'\nputs \"answer #{ANSWER} on #{RUBY_VERSION}\"\n",
	}
}

func largeToolchains() map[string]largeToolchain {
	return map[string]largeToolchain{
		"Rust": {"rust@1", files{
			".gitignore": "target\nCargo.lock\n",
			"Cargo.toml": "[package]\nname = \"app\"\nversion = \"1.0.0\"\nedition = \"2021\"\n",
			"src/lib.rs": "#[test]\nfn sums() {\n    assert_eq!([1, 1].iter().sum::<i32>(), 2);\n}\n",
		}, "cargo test; cargo clippy; cargo fmt --check", []string{"test sums ... ok"}},
		// Maven compiles with plugins from a registry, so without one it only reads the project.
		"Maven": {"maven@3", javaProject(), "mvn --offline --batch-mode --show-version validate; javac -d target src/main/java/App.java; java -cp target App",
			[]string{"Apache Maven 3.", "BUILD SUCCESS", "answer 42 on 21."}},
		"Gradle": {"gradle@9", javaProject(), "gradle --offline --no-daemon build run", []string{"BUILD SUCCESSFUL", "answer 42 on 21."}},
		"Ruby": {"ruby@3.4", rubyProject(), "gem build --silent answer.gemspec; gem install --local answer-1.0.gem; bundle install --local; bundle exec ruby test.rb; rake --version",
			[]string{"answer 42 on 3.4.", "rake, version"}},
		"PHP": {"php@8", files{"test.php": `<?php echo "answer ", mb_strlen(str_repeat("é", 42)), " on ", PHP_VERSION;`}, "php test.php", []string{"answer 42 on 8."}},
		"Composer": {"php@8,composer", files{
			".gitignore":    "vendor\ncomposer.lock\n",
			"composer.json": `{"repositories": [{"packagist.org": false}], "autoload": {"files": ["answer.php"]}, "scripts": {"test": "@php vendor/autoload.php"}}`,
			"answer.php":    `<?php echo "answer 42 with ", PHP_BINARY;`,
		}, "composer install; composer test", []string{"answer 42 with /opt/glovebox/tools/php-8."}},
		"dotnet": {"dotnet@10", files{
			".gitignore":   "bin\nobj\n",
			"nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
			"app.csproj":   `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>`,
			"Program.cs":   `System.Console.WriteLine("answer " + 42.5.ToString(new System.Globalization.CultureInfo("de-DE")));`,
		}, "dotnet run", []string{"answer 42,5"}},
		"Poetry": {"python@3.13,poetry", pythonProject(), "poetry install; poetry run python -m unittest", []string{"Ran 1 test", "OK"}},
		// conda-forge lacks this release, and the module proxy has it.
		"Go as a module": {"go@1.24.8", files{"go.mod": "module example.test/app\n\ngo 1.24.8\n", "main.go": "package main\n\nfunc main() { println(\"answer\", 42) }\n"},
			"go version; go run .", []string{"go1.24.8", "answer 42"}},
		"Node 16": {"node@16", addOn(), "npm install --no-package-lock --no-audit; npm test; corepack enable", []string{"answer 42 on v16."}},
		"Node 26": {"node@26", addOn(), "npm install --no-package-lock --no-audit; npm test; corepack enable", []string{"answer 42 on v26."}},
	}
}

func TestLargeToolchains(t *testing.T) {
	if !*full {
		t.Skip("`make test-full` runs this")
	}
	for name, toolchain := range largeToolchains() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, toolchain.project)
			contains(t, "the output", w.output(toolchain.script, "--tools", toolchain.tools, "--network", "none"), toolchain.want...)
		})
	}
}

func TestLargeToolchainsLeaveTheAgentItsOwnNode(t *testing.T) {
	if !*full {
		t.Skip("`make test-full` runs this")
	}
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "node --version > version.txt"}, step{Say: "Done."})

	contains(t, "the patch", w.run("--agent", "gemini", "--tools", "node@16", "Look.").Succeeds().Patch(), "+v16.")
}
