description: For a fault whose cause is unknown. It lifts a module's bans.
role: diagnose
