import sys

from arc_crm.cli.main import main

sys.exit(main())
