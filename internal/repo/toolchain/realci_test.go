package toolchain_test

import (
	"fmt"
	"testing"
)

var (
	cargoProject    = files{"Cargo.toml": "[package]\nname = 'a'"}
	composerProject = files{"composer.json": "{}", "src/a.php": "", "phpunit.xml": ""}
)

func TestAScriptOfTheMemberThatAFilterNamesIsJudged(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, reason string }{
		{"npm run test -w apps/web", "needs a browser"},
		{"npm run test --workspace=@shop/web", "needs a browser"},
		{"npm run test -w apps/api -w ./apps/web", "needs a browser"},
		{"npm run test --workspace='@shop/*'", "needs a browser"},
		{"npm run test -w apps/api", ""},
		{"npm run test --workspace=@shop/api", ""},
	} {
		d := npmProject.and(files{
			"package.json":          `{"workspaces": ["apps/*"]}`,
			"apps/web/package.json": `{"name": "@shop/web", "scripts": {"test": "playwright test"}}`,
			"apps/api/package.json": `{"name": "@shop/api", "scripts": {"test": "jest"}}`,
		}).and(workflow(fmt.Sprintf("[{run: %q}]", c.script))).describe(t)
		if c.reason == "" {
			equal(t, c.script, commands(d), "npm ci => "+c.script)
		} else {
			equal(t, c.script, commands(d), "npm ci =>")
			mentions(t, d, "in "+ciPath+": it "+c.reason)
		}
	}
}

func TestAJobOnNightlyRustIsNoOrdinaryTestJob(t *testing.T) {
	t.Parallel()
	for channel, want := range map[string]string{"nightly-2025-01-01": "cargo test", "stable": "cargo test --all-features"} {
		steps := "[{run: rustup default $RUST, env: {RUST: " + channel + "}}, {run: cargo test --all-features}]"
		equal(t, channel, commands(cargoProject.and(workflow(steps)).describe(t)), "cargo fetch => "+want)
	}
	d := cargoProject.and(files{ciPath: `
on: push
jobs:
  a: {steps: [{uses: dtolnay/rust-toolchain@nightly}, {run: cargo test --all-features}]}
  b: {steps: [{uses: dtolnay/rust-toolchain@stable}, {run: cargo test --workspace}]}`}).describe(t)
	equal(t, "of two jobs", toolsOf(d)+": "+commands(d), "Rust: cargo fetch => cargo test --workspace")
}

func TestAMatrixGivesItsEntryForTheUsualPlatform(t *testing.T) {
	t.Parallel()
	d := cargoProject.and(files{ciPath: `
on: push
jobs:
  test:
    strategy:
      matrix:
        job:
        - {target: aarch64-unknown-linux-gnu, cargo: cross}
        - {target: x86_64-unknown-linux-musl, cargo: cross}
        - {target: x86_64-unknown-linux-gnu, cargo: cargo}
    steps: [{run: "${{ matrix.job.cargo }} test --locked"}]`}).describe(t)
	equal(t, "commands", commands(d), "cargo fetch => cargo test --locked")
}

func TestPackagingAfterTheTestsIsNotListed(t *testing.T) {
	t.Parallel()
	d := cargoProject.and(workflow("[{run: tar xf in.tar}, {run: cargo test}, {run: mkdir $OUT && tar cf out.tar target}, {run: cargo fmt}]")).describe(t)
	equal(t, "skipped", skips(d), "`tar xf in.tar` in "+ciPath+": it is not known to install, build or test; "+
		"`cargo fmt` in "+ciPath+": it rewrites the files that it checks")
}

func TestPipInstallsTheProjectSoThatChangesAreTested(t *testing.T) {
	t.Parallel()
	for step, want := range map[string]string{
		"pip install .":                     "pip install -e .",
		"python -m pip install -U '.[dev]'": "python -m pip install -U -e '.[dev]'",
		"pip install pytest .[a,b] mock":    "pip install pytest -e .[a,b] mock",
		"pip install --editable .":          "pip install --editable .",
		"pip install -f . pytest":           "pip install -f . pytest",
		"pip install -e . --group dev":      "pip install --upgrade pip; pip install -e . --group dev",
	} {
		d := files{"setup.py": ""}.and(workflow(fmt.Sprintf("[{run: %q}, {run: pytest}]", step))).describe(t)
		equal(t, step, commands(d), "python3 -m venv ~/.venv; "+want+" => pytest")
	}
}

func TestOnlyWhatRunsTestsIsATest(t *testing.T) {
	t.Parallel()
	d := files{"setup.py": "", "pytest.ini": ""}.and(workflow(`[{run: "python -c 'import coverage'"}]`)).describe(t)
	equal(t, "code in an argument", commands(d), "python3 -m venv ~/.venv; pip install -e . pytest => python -m pytest")
	d = files{"pyproject.toml": "", "uv.lock": "", "a.py": ""}.and(workflow("[{run: uvx --python 3.12 tox}]")).describe(t)
	mentions(t, d, "it installs toolchains of its own")
}

func TestPHPTestsRunWithoutCoverage(t *testing.T) {
	t.Parallel()
	const install = "composer install --no-interaction => "
	for _, step := range []string{"vendor/bin/phpunit --coverage-clover=a.xml", "vendor/bin/pest --coverage", "php artisan test --coverage"} {
		d := composerProject.and(workflow("[{run: " + step + "}]")).describe(t)
		equal(t, step, commands(d), install+"vendor/bin/phpunit")
		mentions(t, d, "Xdebug or PCOV")
	}
	const plain = "vendor/bin/phpunit --no-coverage"
	equal(t, plain, commands(composerProject.and(workflow("[{run: "+plain+"}]")).describe(t)), install+plain)
}

func TestALaravelApplicationGetsItsKey(t *testing.T) {
	t.Parallel()
	const install = "composer install --no-interaction"
	const key = "(test -f .env || cp .env.example .env); (grep -q '^APP_KEY=.' .env || php artisan key:generate)"
	app := composerProject.and(files{"artisan": "", ".env.example": "APP_KEY=\n", ".gitignore": "/vendor\n.env\n"})
	equal(t, "without CI", commands(app.describe(t)), install+"; "+key+" => vendor/bin/phpunit")
	d := app.and(workflow("[{run: cp .env.example .env}, {run: 'php artisan key:generate'}, {run: php artisan test}]")).describe(t)
	equal(t, "with CI", commands(d), install+"; cp .env.example .env; "+key+" => php artisan test")
	equal(t, "skipped", skips(d), "")
	equal(t, "if git would add the key", commands(app.and(files{".gitignore": ""}).describe(t)), install+" => vendor/bin/phpunit")
}

func TestLookingForAProgramDoesNotRunIt(t *testing.T) {
	t.Parallel()
	d := goProject.and(workflow("[{run: command -V go}, {run: apt-get install sudo}, {run: go test ./...}]")).describe(t)
	equal(t, "skipped", skips(d), "")
}

func TestRequirementsForDevelopmentAreInstalled(t *testing.T) {
	t.Parallel()
	const venv = "python3 -m venv ~/.venv; "
	for _, name := range []string{"requirements-dev.txt", "requirements_test.txt", "requirements-tests.txt", "dev-requirements.txt", "test_requirements.txt"} {
		d := files{"setup.py": "", name: "pytest-mock"}.describe(t)
		equal(t, name, commands(d), venv+"pip install -r "+name+" -e . pytest => python -m pytest")
	}
	d := files{"setup.py": "", "requirements-dev.txt": "pytest==8 \\\n  --hash=sha256:00"}.describe(t)
	equal(t, "with hashes", commands(d), venv+"pip install -r requirements-dev.txt; pip install -e . pytest => python -m pytest")
}

func TestRailsIsRunByItsBinstub(t *testing.T) {
	t.Parallel()
	app := files{"Gemfile": "", "app/a.rb": "", "Rakefile": "Rails.application.load_tasks", "bin/rails": "#!/usr/bin/env ruby"}
	d := app.and(workflow("[{run: sudo apt-get install libvips}, {run: 'bin/rails db:test:prepare test'}]")).describe(t)
	equal(t, "commands", commands(d), "bundle install => bin/rails db:test:prepare test")
	equal(t, "packages", fmt.Sprint(d.Packages), "[{libvips "+ciPath+"}]")
	d = app.and(workflow("[{run: 'bin/rails test test:system'}]")).describe(t)
	equal(t, "with system tests", commands(d), "bundle install => bundle exec rake test")
	mentions(t, d, "it needs a browser")
}

func TestAFolderThatCIMakesForTheTestsIsMade(t *testing.T) {
	t.Parallel()
	d := goProject.and(workflow("[{run: mkdir data}, {run: mkdir -p a/b}, {run: go test ./...}]")).describe(t)
	equal(t, "commands", commands(d), "go mod download; mkdir -p data; mkdir -p a/b => go test ./...")
	equal(t, "skipped", skips(d), "")
}

func TestWhatHatchInstallsForTheTestsIsInstalled(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pyproject, hatch, want string }{
		{"[tool.hatch.envs.default]\ndependencies = ['pytest', 'respx>=1', 'b @ {root:uri}/b']", "", "pytest 'respx>=1'"},
		{"[tool.hatch.envs.test]\ndependencies = ['respx']\n[tool.hatch.envs.docs]\ndependencies = ['sphinx']", "", "respx pytest"},
		{"", "[envs.hatch-test]\nextra-dependencies = ['trustme']", "pytest pytest-mock trustme"},
	} {
		d := files{"pyproject.toml": "[project]\n" + c.pyproject, "hatch.toml": c.hatch, "conftest.py": ""}.describe(t)
		equal(t, c.pyproject+c.hatch, commands(d), "python3 -m venv ~/.venv; pip install -e . "+c.want+" => python -m pytest")
	}
}
