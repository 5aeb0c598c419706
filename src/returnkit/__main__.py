from returnkit.cli import main

raise SystemExit(main())
