"""The works that a page may cite. Its list holds those that its text names."""

from collections.abc import Iterable

from bbandits.commands.pages.page import Items, Section

WORKS = {
    "Anderson and Rubin 1949": "Anderson, T. W. and H. Rubin. 1949. Estimation of the parameters "
    "of a single equation in a complete system of stochastic equations. Annals of Mathematical "
    "Statistics 20(1).",
    "Athey and Wager 2021": "Athey, S. and S. Wager. 2021. Policy learning with observational "
    "data. Econometrica 89(1).",
    "Auer, Cesa-Bianchi and Fischer 2002": "Auer, P., N. Cesa-Bianchi and P. Fischer. 2002. "
    "Finite-time analysis of the multiarmed bandit problem. Machine Learning 47.",
    "Caria et al. 2024": "Caria, A. S., G. Gordon, M. Kasy, S. Quinn, S. O. Shami and A. "
    "Teytelboym. 2024. An adaptive targeted field experiment: job search assistance for refugees "
    "in Jordan. Journal of the European Economic Association 22(2).",
    "Dimairo et al. 2020": "Dimairo, M., P. Pallmann, J. Wason and others. 2020. The Adaptive "
    "designs CONSORT Extension (ACE) statement. BMJ 369: m115.",
    "Esfandiari et al. 2021": "Esfandiari, H., A. Karbasi, A. Mehrabian and V. Mirrokni. 2021. "
    "Regret bounds for batched bandits. Proceedings of the AAAI Conference on Artificial "
    "Intelligence 35(8).",
    "Hadad et al. 2021": "Hadad, V., D. A. Hirshberg, R. Zhan, S. Wager and S. Athey. 2021. "
    "Confidence intervals for policy evaluation in adaptive experiments. Proceedings of the "
    "National Academy of Sciences 118(15).",
    "Holm 1979": "Holm, S. 1979. A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6(2).",
    "Howard et al. 2021": "Howard, S. R., A. Ramdas, J. McAuliffe and J. Sekhon. 2021. "
    "Time-uniform, nonparametric, nonasymptotic confidence sequences. Annals of Statistics 49(2).",
    "Kasy and Sautmann 2021": "Kasy, M. and A. Sautmann. 2021. Adaptive treatment assignment in "
    "experiments for policy choice. Econometrica 89(1).",
    "Lan and DeMets 1983": "Lan, K. K. G. and D. L. DeMets. 1983. Discrete sequential boundaries "
    "for clinical trials. Biometrika 70(3).",
    "Lee 2009": "Lee, D. S. 2009. Training, wages, and sample selection: estimating sharp bounds "
    "on treatment effects. Review of Economic Studies 76(3).",
    "O'Brien and Fleming 1979": "O'Brien, P. C. and T. R. Fleming. 1979. A multiple testing "
    "procedure for clinical trials. Biometrics 35(3).",
    "Pocock 1977": "Pocock, S. J. 1977. Group sequential methods in the design and analysis of "
    "clinical trials. Biometrika 64(2).",
    "Romano and Wolf 2005": "Romano, J. P. and M. Wolf. 2005. Stepwise multiple testing as "
    "formalized data snooping. Econometrica 73(4).",
    "Rosenbaum 2002": "Rosenbaum, P. R. 2002. Covariance adjustment in randomized experiments and "
    "observational studies. Statistical Science 17(3).",
    "Sutton and Barto 2018": "Sutton, R. S. and A. G. Barto. 2018. Reinforcement Learning: An "
    "Introduction. 2nd ed. MIT Press.",
    "Thompson 1933": "Thompson, W. R. 1933. On the likelihood that one unknown probability exceeds "
    "another in view of the evidence of two samples. Biometrika 25.",
    "Zhang, Janson and Murphy 2020": "Zhang, K., L. Janson and S. Murphy. 2020. Inference for "
    "batched bandits. Advances in Neural Information Processing Systems 33.",
}


def references(sections: Iterable[Section]) -> Section:
    text = " ".join(x for section in sections for x in section.blocks if isinstance(x, str))
    cited = [work for short, work in WORKS.items() if short in text]
    return Section("References", [Items(cited)] if cited else [])
