from os import environ

SESSION_CONFIGS = [
    # Choose a seed of your own, and keep it from whoever recruits the participants.
    {"name": "appeal", "app_sequence": ["appeal"], "num_demo_participants": 10, "seed": 2027},
]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1.0, "participation_fee": 0.0}
LANGUAGE_CODE = "en"
ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = environ.get("OTREE_ADMIN_PASSWORD")
SECRET_KEY = environ.get("OTREE_SECRET_KEY", "set your own before you go live")
