from mutoscope.cli import main

raise SystemExit(main())
