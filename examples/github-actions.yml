# A gate for GitHub Actions. Save it as .github/workflows/agent.yml, and put your own agent's command in AGENT.
#
# Each push to main plays the suite `smoke`, and keeps the run as the baseline. A pull request plays it too, and fails if
# its agent is under the floor, or worse than the baseline beyond chance.
name: agent
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
env:
  AGENT: python my_agent.py

jobs:
  smoke:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # It should name arc-crm with its version, since another version may have other tasks.
      - run: pip install -r requirements.txt

      - name: Play
        run: arc-crm run --suite smoke -k 3 -n 4 --agent-command "$AGENT" --out runs/new
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - uses: actions/cache/restore@v4
        with:
          path: runs/baseline
          key: baseline-${{ github.sha }}
          restore-keys: baseline-
      - name: Gate
        run: |
          baseline=$([ -d runs/baseline ] && echo "--baseline runs/baseline" || true)
          arc-crm report runs/new $baseline --fail-under 0.5 --junit junit.xml --out report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            report.html
            junit.xml

      - name: Keep as the baseline
        if: github.event_name == 'push'
        run: rm -rf runs/baseline && cp -r runs/new runs/baseline
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: runs/baseline
          key: baseline-${{ github.sha }}
